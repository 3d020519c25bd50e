"""A slow request, answered by a worker while its user watches a page of progress."""
