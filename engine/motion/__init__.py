"""Where pieces are: odometers, the bodies that they carry, and the tables that those share."""
