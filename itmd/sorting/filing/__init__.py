"""Decides where inbox mail goes."""
