"""From a photo or a clip to the portraits that a gallery stores."""
