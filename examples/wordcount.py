"""Prints the ten commonest words of some text files, with the RDD API: wordcount.py PATH"""

import sys
from operator import add

from pyspark import SparkContext

with SparkContext(appName="wordcount") as sc:
    counts = sc.textFile(sys.argv[1]).flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(add)
    for word, count in counts.takeOrdered(10, key=lambda pair: (-pair[1], pair[0])):
        print(count, word)
