"""The pages of descriptors and hardware registers, and their JSON twins."""
