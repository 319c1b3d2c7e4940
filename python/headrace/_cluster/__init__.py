"""The parts of headrace.ray."""
