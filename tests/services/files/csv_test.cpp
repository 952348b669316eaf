#include "services/files/csv.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

namespace wakeline {
namespace {

using Rows = std::vector<std::pair<std::int64_t, double>>;

Rows read(const std::string& text) {
  const std::string path = fmt::format("{}wakeline-{}.csv", testing::TempDir(), ::getpid());
  std::ofstream(path) << text;
  ByteSource source(path);
  std::filesystem::remove(path);
  CsvReader csv(std::move(source), {"tube_id tube", "x_cm", "note"});
  Rows rows;
  while (csv.next_row())
    rows.emplace_back(csv.integer(csv.require("tube_id"), 0, std::int64_t{1} << 62), csv.number(csv.require("x_cm")));
  return rows;
}

TEST(Csv, ReadsTablesAsTheyAreSaved) {
  for (const char* text : {
           "tube_id,x_cm\n1,0.5\n2,-1.25\n",
           "\xEF\xBB\xBFTube ID;X (cm)\r\n1;0,5\r\n2;-1,250",
           "Run 7, tube list\r\rx_cm\ttube\r0.5\t1\r\t\r-1.25\t2.0\r",
           "# tube_id x_cm\n1.0e+00   5e-1\n# a remark with a \" in it\n  2 \u22121.25\n",
           ",\"tube_id\",note,\"x_cm\",\n0,\"1\",\"a, \"\"b\"\"\nc\",\"0,5\",\n1,2,5\" long,-1.25\n,,,\n",
           "# tube, x (cm), as measured\n\nnote;tube;x_cm\n;1;0,5\n;2;-1,25\n",
           "tube_id|x_cm\n1|+0.5\ntube_id|x_cm\n2|-1.25\n",
       }) {
    EXPECT_EQ(read(text), (Rows{{1, 0.5}, {2, -1.25}})) << text;
  }
}

TEST(Csv, KeepsEveryDigitOfALargeNumber) {
  EXPECT_EQ(read("tube_id,x_cm\n1767225600000000001,0")[0].first, 1767225600000000001);
}

TEST(Csv, NamesTheCauseAndTheLine) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "is empty"},
           {"1,2\n", "no row that names its columns"},
           {"tube,tube_id,x_cm\n1,1,1", "2 columns for tube_id"},
           {"tube_id,x_cm\n\n1,abc", ":3: x_cm 'abc' is not a number"},
           {"tube_id,x_cm\n1", ":2: has no value for x_cm"},
           {"tube_id,x_cm\n1,0,5", "has 3 cells"},
           {"tube_id,x_cm\n1.5,1", "not a whole number"},
           {"tube_id\tx_cm\n1\t1,250", "separator of thousands"},
           {"tube_id;x_cm\n1,000;1", "no comma"},
           {"tube_id;x_cm\n1.000;1", "separator of thousands"},
           {"tube_id;x_cm\n1;0,5\n2;1.200", ":3: x_cm '1.200' may have a separator of thousands"},
           {"tube_id;x_cm\n1;1.200\n2;0,5", "the point in line 2 may be a separator of thousands"},
           {"tube_id;x_cm\n1;1.200,5", "no separator of thousands"},
           {"tube_id,x_cm\n-,cm\n1,2", "if this row has units"},
           {"tube_id,x_cm\n#N/A,1", "is not a number"},
           {"tube_id,x_cm\n1.76723E+18,1", "lost its last digits"},
           {"tube_id,x_cm\n1,\"2\n3,4\n", ":2: has a quote that is never closed"},
           {"tube_id,x_cm\n" + std::string(2 << 20, '1'), "limit of 1 MiB"},
           {std::string("t\0u\0", 4), "not UTF-8"},
       }) {
    const auto reading = [given = text] { read(given); };
    EXPECT_THAT(reading, testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace wakeline
