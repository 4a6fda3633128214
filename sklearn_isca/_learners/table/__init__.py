"""The decision table behind the projection histogram."""
