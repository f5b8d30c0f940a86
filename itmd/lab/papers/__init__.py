"""The methods of the two papers that only the experiments use."""
