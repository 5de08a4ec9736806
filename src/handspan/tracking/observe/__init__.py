"""One pass over the images, turning them into evidence."""
