"""What the formats share for reading and writing whole columns at a time."""
