// Ordinary C++ for the training run: many small templates, strings, virtual calls and exceptions.
#include <algorithm>
#include <deque>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

struct Book {
    std::string title;
    std::vector<std::string> authors;
    int year;
    double price;
};

struct Filter {
    virtual ~Filter() = default;
    virtual bool accepts(const Book &book) const = 0;
};

struct PublishedAfter : Filter {
    int year;
    explicit PublishedAfter(int first) : year(first) {}
    bool accepts(const Book &book) const override { return book.year > year; }
};

using Field = std::variant<int, double, std::string>;

Book parse_book(const std::string &line)
{
    std::istringstream in(line);
    Book book;
    if (!std::getline(in, book.title, ';') || !(in >> book.year >> book.price))
        throw std::invalid_argument("not a book: " + line);
    for (std::string author; in >> author;)
        book.authors.push_back(std::move(author));
    return book;
}

std::string show(const Field &field)
{
    return std::visit([](const auto &value) { return (std::ostringstream() << value).str(); }, field);
}

std::optional<std::string> report(const std::deque<std::string> &lines, const std::function<double(double)> &taxed)
{
    std::vector<std::shared_ptr<Book>> books;
    std::unique_ptr<Filter> filter = std::make_unique<PublishedAfter>(1990);
    for (const std::string &line : lines) {
        try {
            books.push_back(std::make_shared<Book>(parse_book(line)));
        } catch (const std::invalid_argument &) {
            return std::nullopt;
        }
    }
    books.erase(std::remove_if(books.begin(), books.end(), [&](auto &book) { return !filter->accepts(*book); }), books.end());
    std::stable_sort(books.begin(), books.end(), [](auto &a, auto &b) { return a->title < b->title; });

    std::unordered_map<std::string, std::set<int>> years;
    std::vector<double> prices;
    for (const auto &book : books) {
        prices.push_back(taxed(book->price));
        for (const std::string &author : book->authors)
            years[author].insert(book->year);
    }
    std::sort(prices.begin(), prices.end());
    std::string text = show(std::accumulate(prices.begin(), prices.end(), 0.0));
    for (const auto &[author, active] : years)
        text += show(author) + ": " + show(*active.begin()) + "\n";
    return text;
}
