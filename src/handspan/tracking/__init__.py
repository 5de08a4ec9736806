"""From images to evidence (`observe`), and from evidence to tracks (`solve`)."""
