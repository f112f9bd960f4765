"""Whether JavaScript is pure, from its syntax tree."""
