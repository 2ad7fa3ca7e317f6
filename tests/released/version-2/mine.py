def listnet(scores, grades, temperature=1.0):
    return -((grades / temperature).softmax(0) * scores.log_softmax(0)).sum()
