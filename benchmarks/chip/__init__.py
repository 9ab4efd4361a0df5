"""Ways to run the ESP32 firmware's listening without a board."""
