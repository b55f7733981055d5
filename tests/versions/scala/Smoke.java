import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.sum;

import java.util.List;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connect.SparkSession;

/** Uses Spark's Scala client against the server in SPARK_REMOTE. It is Java, which the JDK runs from its source. */
public class Smoke {
    public static void main(String[] arguments) throws Exception {
        SparkSession spark = SparkSession.builder().create();
        var sums = spark.range(10).groupBy(col("id").mod(2).as("odd")).agg(sum("id").as("total")).orderBy("odd");
        System.out.println(sums.schema().simpleString() + " " + sums.collectAsList());

        spark.createDataset(List.of("a", "é"), Encoders.STRING()).createOrReplaceTempView("words");
        spark.sql("SELECT upper(value) AS word FROM words ORDER BY word").show();

        spark.conf().set("spark.sql.shuffle.partitions", "3");
        System.out.println(spark.conf().get("spark.sql.shuffle.partitions"));

        long rows = 0;
        for (var each = spark.range(300_000).toDF().toLocalIterator(); each.hasNext(); rows++) {
            Row row = each.next();
            if (row.getLong(0) != rows) throw new AssertionError(row + " is out of order");
        }
        System.out.println(rows);

        try {
            spark.table("missing").count();
        } catch (Exception error) {
            System.out.println(error.getClass().getSimpleName());
            System.out.println(error.getMessage().contains("TABLE_OR_VIEW_NOT_FOUND"));
        }
        System.out.println(spark.interruptTag("none").size());
        spark.close();
    }
}
