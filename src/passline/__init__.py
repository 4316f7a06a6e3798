"""Passline: which piece is where, in what state, how sure that is, and why."""
from passline.line import load
