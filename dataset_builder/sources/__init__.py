"""One module for each upstream source. Each has `items(scenarios)`, in English."""
