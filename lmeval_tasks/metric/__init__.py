"""A folder of its own, as `evaluate` wants for a metric."""
