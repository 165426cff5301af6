"""Files, streams and cameras in; upright, timed pictures out."""
