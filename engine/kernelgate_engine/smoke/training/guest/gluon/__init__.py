"""Probes of MXNet's Gluon API."""
