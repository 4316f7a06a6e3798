"""From files and pixels to observations. Nothing here knows a rule."""
