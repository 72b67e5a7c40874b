"""Pieces of toys that several cases share."""
