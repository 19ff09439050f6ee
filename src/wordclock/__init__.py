"""When each word in a recording was spoken."""
