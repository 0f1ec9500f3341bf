"""Pictures for people: frames, windows, clips and charts."""
