"""Text, HTML and pictures. Optional libraries are imported late."""
