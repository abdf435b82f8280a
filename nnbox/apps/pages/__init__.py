"""The screens of the app. They show a Workbench and change it, and compute nothing themselves."""
