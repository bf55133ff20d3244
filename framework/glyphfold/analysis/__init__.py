"""What a picture shows: its regions, what sets rows apart, and doubtful rows."""
