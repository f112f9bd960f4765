"""Ten hits from January 2010, the input of the first four examples."""

from datetime import datetime

HITS = [
    {"resource": resource, "date": datetime(2010, 1, day, hour, minute)}
    for resource, day, hour, minute in [
        ("index", 20, 4, 30),
        ("index", 20, 5, 30),
        ("about", 20, 6, 0),
        ("index", 20, 7, 0),
        ("about", 21, 8, 0),
        ("about", 21, 8, 30),
        ("index", 21, 8, 30),
        ("about", 21, 9, 0),
        ("index", 21, 9, 30),
        ("index", 22, 5, 0),
    ]
]
