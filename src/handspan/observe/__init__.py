"""One pass over the pictures, turning them into evidence."""
