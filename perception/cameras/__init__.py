"""Line cameras: from a detector's boxes in pixels to sightings of pieces in metres."""
