"""The figure theme and the drawing that several kinds share."""
