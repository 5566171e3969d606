"""What a model must be able to do, on indices, and the one path that its scores take."""
