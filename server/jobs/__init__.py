"""The queue of fits, its two backends, and prefetching."""
