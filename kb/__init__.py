"""The knowledge: standard rules, the CLIPS prelude and bundled lines."""
