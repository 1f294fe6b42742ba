sed -i 's/Fridays/Mondays/' notes/plants.md
