"""XLRepE steering, and the inference engine and harness model that apply it."""
