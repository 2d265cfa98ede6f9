"""Arabic NER: the system of Benajiba, Zitouni, Diab and Rosso (2010), and a network that uses its lists."""
