"""From tracks to units of movement, their phases and their measures."""
