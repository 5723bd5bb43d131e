"""Find every page that holds a thing: a stamp, a logo, a figure, a blank form or a passage."""
