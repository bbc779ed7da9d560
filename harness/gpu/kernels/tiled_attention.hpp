#pragma once

#include "harness/gpu/kernels/attention.hpp"
#include "harness/gpu/kernels/tile_product.hpp"

// The fast paths for attention. A block writes a tile of the result, and goes through the other
// side's tokens a tile at a time, so the scores never leave it.

namespace oombench::gpu {

/// Some tokens of one head, and some of their features.
struct TokenTile {
  std::int64_t head = 0;
  std::int64_t token = 0;
  std::int64_t feature = 0;

  static constexpr std::int64_t count_in(const TensorRef& result) {
    return result.shape[0] * divide_up(result.shape[1], kTileSide) *
           divide_up(result.shape[2], kTileSide);
  }

  OOMBENCH_PORTABLE static TokenTile of(const TensorRef& result, std::int64_t index) {
    const std::int64_t across = divide_up(result.shape[2], kTileSide);
    const std::int64_t down = divide_up(result.shape[1], kTileSide);
    return {index / across / down, index / across % down * kTileSide, index % across * kTileSide};
  }

  /// Counts the tokens of all heads.
  OOMBENCH_PORTABLE std::int64_t row_in(const TensorRef& tensor) const {
    return head * tensor.shape[1] + token;
  }
  OOMBENCH_PORTABLE std::int64_t tokens_in(const TensorRef& tensor) const {
    return std::min(tensor.shape[1] - token, std::int64_t{kTileSide});
  }

  /// For a sum over all features.
  OOMBENCH_PORTABLE StridedFactor tokens_of(const TensorRef& tensor) const {
    return {tensor, row_in(tensor) * tensor.shape[2], tokens_in(tensor), tensor.shape[2], 1};
  }
  /// For a sum over its tokens.
  OOMBENCH_PORTABLE StridedFactor features_of(const TensorRef& tensor) const {
    return {tensor, row_in(tensor) * tensor.shape[2] + feature, tensor.shape[2] - feature, 1,
            tensor.shape[2]};
  }

  OOMBENCH_PORTABLE void write(const TensorRef& result, int row, int column, float value) const {
    if (row < tokens_in(result) && feature + column < result.shape[2])
      store(result, (row_in(result) + row) * result.shape[2] + feature + column, value);
  }
};

/// What each token of the other side, by column, counts for each token of the tile.
struct TokenWeights {
  SharedRows<kTileSide> rows;

  OOMBENCH_PORTABLE static bool depths_adjoin() { return true; }
  OOMBENCH_PORTABLE float operator()(int row, std::int64_t column) const {
    return rows[row][column];
  }
};

/// The index is a TokenTile of y.
struct TiledAttend {
  /// Of one query, over the keys so far.
  struct Softmax {
    float largest;
    float total;
    float kept;  ///< By how much the latest keys have shrunk the weights of the earlier ones.
  };
  struct Shared {
    Tile::Shared factors;
    TokenWeights weights;
    std::array<Softmax, kTileSide> queries;
  };

  Attend plain;

  OOMBENCH_PORTABLE void operator()(Block block, Shared& shared) const {
    const Attention& of = plain.of;
    const TokenTile own = TokenTile::of(plain.y, block.index);
    Tile sums(block);
    for (TokenTile keys{own.head, 0, own.feature}; keys.token < of.k.shape[1];
         keys.token += kTileSide) {
      Tile scores(block);
      scores.add_product(own.tokens_of(of.q), keys.tokens_of(of.k), of.q.shape[2], shared.factors);
      scores.each_element([&](int row, int column, float score) {
        shared.weights.rows[row][column] = score * of.scale();
      });
      block.each_thread([&](int row) {
        if (row >= kTileSide) return;
        if (keys.token == 0) shared.queries[row] = {-INFINITY, 0, 0};
        to_weights(shared.weights.rows[row].data(), keys.tokens_in(of.k), shared.queries[row]);
      });
      sums.each_element(
          [&](int row, int /*column*/, float& sum) { sum *= shared.queries[row].kept; });
      sums.add_product(shared.weights, keys.features_of(of.v), keys.tokens_in(of.v),
                       shared.factors);
    }
    sums.each_element([&](int row, int column, float sum) {
      const Softmax& query = shared.queries[row];
      own.write(plain.y, row, column, sum / query.total);
      if (own.feature + column == 0 && row < own.tokens_in(of.q)) {
        store(of.log_sums, own.head * of.log_sums.shape[1] + own.token + row,
              query.largest + logf(query.total));
      }
    });
  }
  Operands operands() const { return plain.operands(); }

 private:
  OOMBENCH_PORTABLE static void to_weights(float* scores, std::int64_t count, Softmax& query) {
    float largest = query.largest;
    for (int i = 0; i < count; ++i) largest = fmaxf(largest, scores[i]);
    const float kept = expf(query.largest - largest);
    float total = query.total * kept;
    for (int i = 0; i < count; ++i) total += scores[i] = expf(scores[i] - largest);
    query = {largest, total, kept};
  }
};

/// The index is a TokenTile of the result.
struct TiledAttentionGradient {
  using To = AttentionGradient::To;
  struct Shared {
    Tile::Shared factors;
    TokenWeights weights;
  };

  AttentionGradient plain;

  OOMBENCH_PORTABLE void operator()(Block block, Shared& shared) const {
    switch (plain.to) {
      case To::queries: return write<To::queries>(block, shared, plain.of.k);
      case To::keys: return write<To::keys>(block, shared, plain.of.q);
      case To::values: return write<To::values>(block, shared, plain.g);
    }
  }
  Operands operands() const { return plain.operands(); }

 private:
  /// The result is a weighted sum of the tokens of `summed`.
  template <To Result>
  OOMBENCH_PORTABLE void write(Block block, Shared& shared, const TensorRef& summed) const {
    const TokenTile own = TokenTile::of(plain.result, block.index);
    Tile sums(block);
    for (TokenTile others{own.head, 0, own.feature}; others.token < summed.shape[1];
         others.token += kTileSide) {
      weigh<Result>(block, shared, own, others);
      sums.add_product(shared.weights, others.features_of(summed), others.tokens_in(summed),
                       shared.factors);
    }
    const float factor = Result == To::values ? 1 : plain.of.scale();
    sums.each_element([&](int row, int column, float sum) {
      own.write(plain.result, row, column, sum * factor);
    });
  }

  template <To Result>
  OOMBENCH_PORTABLE void weigh(Block block, Shared& shared, const TokenTile& own,
                               const TokenTile& others) const {
    const Attention& of = plain.of;
    const TokenTile& queries = Result == To::queries ? own : others;
    const TokenTile& keys = Result == To::queries ? others : own;
    // Calls `change(weight, query, product)` for each pair of a query and a key.
    const auto each_pair = [&](const TensorRef& by_query, const TensorRef& by_key,
                               const auto& change) {
      Tile products(block);
      products.add_product(queries.tokens_of(by_query), keys.tokens_of(by_key), by_key.shape[2],
                           shared.factors);
      products.each_element([&](int query, int key, float product) {
        auto& rows = shared.weights.rows;
        float& weight = Result == To::queries ? rows[query][key] : rows[key][query];
        const bool exists = query < queries.tokens_in(of.q) && key < keys.tokens_in(of.k);
        weight = exists ? change(weight, queries.token + query, product) : 0;
      });
    };
    each_pair(of.q, of.k, [&](float /*weight*/, std::int64_t query, float score) {
      return expf(score * of.scale() - load(of.log_sums, own.head * of.log_sums.shape[1] + query));
    });
    if (Result == To::values) return;
    each_pair(plain.g, of.v, [&](float weight, std::int64_t query, float product) {
      return weight * (product - load(plain.products, own.head * of.q.shape[1] + query));
    });
  }
};

}  // namespace oombench::gpu
