"""OpenAI's transcription APIs: uploads and Realtime sessions."""
