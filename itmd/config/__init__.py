"""The typed, validated configuration."""
