"""From stages to steps. Whatever has no plan raises `Declined`."""
