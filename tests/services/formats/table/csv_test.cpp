#include "services/formats/table/csv.hpp"

#include <gmock/gmock.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "tests/input_files.hpp"

namespace wakeline {
namespace {

using Rows = std::vector<std::pair<std::int64_t, double>>;

CsvReader reader_of(const std::string& text) {
  const std::string path = fmt::format("{}wakeline-{}.csv", testing::TempDir(), ::getpid());
  std::ofstream(path) << text;
  ByteSource source(path);
  std::filesystem::remove(path);
  return {std::move(source), {"tube_id tube", "x_cm", "note"}};
}

Rows read(const std::string& text) {
  CsvReader csv = reader_of(text);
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
           {"tube_id;x_cm\n#WERT!;1", "is not a number"},
           {"tube_id,x_cm\n1,2\n#3,4", ":3: tube_id '#3' is not a number; a full row is data even after a #"},
           {std::string("root\0\0", 6), "is a ROOT file; save its table as CSV"},
           {"tube_id,x_cm\n1.76723E+18,1", "lost its last digits"},
           {"tube_id,x_cm\n1,\"2\n3,4\n", ":2: has a quote that is never closed"},
           {"tube_id,x_cm\n" + std::string(2 << 20, '1'), "limit of 1 MiB"},
           {std::string("t\0u\0", 4), "not UTF-8"},
       }) {
    const auto reading = [given = text] { read(given); };
    EXPECT_THAT(reading, testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  }
}

TEST(Csv, AFullRowThatStartsWithAHashIsData) {
  for (const char* text : {
           "room,tube,x_cm\n#101,1,0.5\n# a remark, with, commas\n#,-,cm\n#room,tube,x_cm\n# 102,2,-1.25\n",
           "note;tube;x_cm;more\n#101;1;0,5\n# remark;;;\n#102;2;-1,25;\"a \"\"b\"\";\nc\"\n",
           "room,tube,x_cm,a,b,c,d\n#101,1,0.5,,,,\n#rate,48000,,,,,\n# at 1, 2, 3\n#102,2,-1.25,,,,\n",
           "note tube x_cm\n#101 1 0.5\n# 7 7\n#102 2 -1.25\n",
           "tube,x_cm\n1,0.5\n# Measured on May 3, 2026\n2,-1.25\n",
       }) {
    EXPECT_EQ(read(text), (Rows{{1, 0.5}, {2, -1.25}})) << text;
  }
}

TEST(Csv, ARowOfTotalsIsNotData) {
  for (const char* text : {
           "tube,x_cm\n1,0.5\n2,-1.25\nTotal,-0.75\n",
           "tube,x_cm\n1,0.5\nSubtotal:,0.5\n2,-1.25\n,,\n,Grand Total\n",
           "room,tube,x_cm\nHall,1,0.5\nHall Total,1,0.5\nLab,2,-1.25\nLab Total,2,-1.25\nTOTAL,3,-0.75\n",
           "note;tube;x_cm\na;1;0,5\nb;2;-1,25\nSumme;;-0,75\n",
           "note,tube,x_cm\na,1,0.5\nb,2,-1.25\nTotal,3,-0.75\nAverage:,1.5,-0.375\n",
       }) {
    EXPECT_EQ(read(text), (Rows{{1, 0.5}, {2, -1.25}})) << text;
  }
}

TEST(Csv, APlaceThatIsCalledTotalIsData) {
  for (const char* text : {"note,tube,x_cm\nShell,1,43.7\nEsso,2,43.8\nTotal,3,43.75\n",
                           "name,tube,x_cm\nTotal,1,43.7\nTotal Access,2,43.8\nEsso,3,43.75\n"})
    EXPECT_EQ(read(text), (Rows{{1, 43.7}, {2, 43.8}, {3, 43.75}})) << text;
}

TEST(Csv, ANameKeepsItsOwnQuotationMarks) {
  CsvReader csv = reader_of(R"(note,tube,more
"MV ""Ann""",1,"a ""b"" c"
MV "Ann",2
"""Ann"", ""Bo""",3
't Hoen,4
'Ann',5
'00123,6
Ross',7
)");
  std::vector<std::string> names;
  while (csv.next_row()) names.emplace_back(csv.text(0));
  EXPECT_THAT(names,
              testing::ElementsAre("MV \"Ann\"", "MV \"Ann\"", "\"Ann\", \"Bo\"", "'t Hoen", "Ann", "00123", "Ross'"));
}

std::string log_of(const std::function<void()>& work) {
  std::ostringstream log;
  const auto usual = spdlog::default_logger();
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("csv", std::make_shared<spdlog::sinks::ostream_sink_mt>(log)));
  work();
  spdlog::set_default_logger(usual);
  return log.str();
}

/// Reads only the tubes, by rows or in parts, from a file of a new name.
std::string log_of_tubes(const std::string& text, bool in_parts) {
  const InputFile file("a.csv", text);
  return log_of([&] {
    CsvReader csv = CsvReader::of_file(file.path(), {"tube_id tube", "x_cm", "radius_m radius"});
    const int tube = csv.require("tube_id");
    while (!in_parts && csv.next_row()) csv.number(tube);
    while (!csv.ended()) csv.read_parts<double>(5000, [&](const CsvRow& row, double& sum) { sum += row.number(tube); });
  });
}

TEST(Csv, LogsEachColumnAndRowThatIsNotUsed) {
  std::string rows;
  for (int i = 0; i < 6000; ++i) rows += i == 4500 ? "Total\n" : "1,2,3,4,5,\n";
  for (const bool in_parts : {false, true}) {
    const std::string log = log_of_tubes("tube,X (cm),y_cm,radios,,\n" + rows, in_parts);
    for (const char* line :
         {"not used, with the nearest known name in brackets: 'y_cm' (x_cm)\n",
          "'radios' is not used; if it is radius_m", "known, but not used beside the others: 'X (cm)'",
          "column 5 is not used", ":4502: the row 'Total' holds totals"})
      EXPECT_THAT(log, testing::HasSubstr(line));
    EXPECT_EQ(std::ranges::count(log, '\n'), 5) << log;
  }
  EXPECT_EQ(log_of([] { read("x_cm,tube,\n1,2,\n"); }), "");
}

/// 10,000 rows among semicolons, whose x is their tube unless it is given.
std::string long_table(const std::map<int, std::string>& cells) {
  std::string text = "tube_id;x_cm\n";
  for (int i = 0; i < 10'000; ++i)
    text += fmt::format("{};{}\n\n", i, cells.contains(i) ? cells.at(i) : std::to_string(i));
  return text;
}

Rows read_in_parts(const std::string& text) {
  CsvReader csv = reader_of(text);
  Rows rows;
  const auto add = [](const CsvRow& row, Rows& into) { into.emplace_back(row.integer(0, 0, 9999), row.number(1)); };
  while (!csv.ended()) {
    for (const Rows& part : csv.read_parts<Rows>(15'000, add)) rows.insert(rows.end(), part.begin(), part.end());
  }
  return rows;
}

TEST(Csv, PartsGiveTheRowsInOrderAndTheFirstFault) {
  Rows expected;
  for (int i = 0; i < 10'000; ++i) expected.emplace_back(i, i == 3000 ? 0.5 : i);
  EXPECT_EQ(read_in_parts(long_table({{3000, "0,5"}})), expected);

  const auto refuses = [](const std::map<int, std::string>& cells, const char* cause) {
    EXPECT_THAT([&] { read_in_parts(long_table(cells)); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  };
  refuses({{2500, "abc"}, {6000, "def"}}, ":5002: x_cm 'abc'");
  refuses({{10, "0,5"}, {6000, "1.200"}}, ":12002: x_cm '1.200' may have a separator of thousands");
  refuses({{10, "1.200"}, {9000, "0,5"}}, "the point in line 22 may be");
}

}  // namespace
}  // namespace wakeline
