#!/bin/sh
# A Streaming secondary sort in awk: each airport's worst departure delay.
# Airports are partitioned whole, and each one's flights reach the reducer latest first.
#
# sh examples/worst_delay.sh sample_data/flights/nycflights13-slice.csv -
exec mrsort stream \
  -D stream.num.map.output.key.fields=2 \
  -D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator \
  -D 'mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr' \
  -D mapreduce.partition.keypartitioner.options=-k1,1 \
  -D mapreduce.job.reduces=2 \
  -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner \
  -input "$1" -output "$2" \
  -mapper 'awk -F, -v OFS="\t" "\$6 ~ /^-?[0-9]/ { print \$13, \$6, \$10 \$11 }"' \
  -reducer 'awk -F"\t" "\$1 != airport { airport = \$1; print }"'
