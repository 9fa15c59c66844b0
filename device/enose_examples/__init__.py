"""Apps for `enose flash --app`. `enose example` writes a copy to edit."""
