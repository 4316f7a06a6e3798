"""The time column, as whole microseconds since 1970 in UTC."""
