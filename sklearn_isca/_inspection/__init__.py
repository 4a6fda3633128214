"""Rules, plots and exports. Optional libraries are imported here, and late."""
