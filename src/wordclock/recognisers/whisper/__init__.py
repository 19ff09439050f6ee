"""OpenAI's Whisper in int8, as it is and with our interval heads."""
