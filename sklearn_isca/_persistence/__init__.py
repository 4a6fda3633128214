"""The versioned state that pickle, joblib and skops store."""
