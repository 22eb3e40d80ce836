"""Measurements on real trees."""
