"""Certificates for whole pipelines and searches."""
